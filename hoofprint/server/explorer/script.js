// The server renders everything. This fetches what the address names, and turns gestures into addresses.

const FOLLOW_MS = 2000;
const SHORTEST_DRAG_PX = 6;
const SELECTION = ["app", "ask", "node", "queue", "user", "q", "list", "events", "before", "skip"];

const $ = selector => document.querySelector(selector);
const main = $("main");
let latest = 0; // only the newest request may fill the page
let loading = Promise.resolve();
let shown = ""; // the HTML that the page holds
let drag = null;

// Fetching

async function fetchPart(part) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`explorer/parts/${part}${location.search}`, { headers });
  if (response.status === 401) {
    askForToken(token);
    return null;
  }
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Error(await response.json().then(problem => problem.detail, () => response.statusText));
  }
  return response.text();
}

function askForToken(refused) {
  sessionStorage.removeItem("token");
  main.innerHTML = shown = "";
  $("#refused").hidden = !refused;
  $("#token").hidden = false;
  $("#token input").focus();
}

async function load({ quietly = false } = {}) {
  const request = ++latest;
  main.ariaBusy = !quietly;
  let trouble = "";
  try {
    const html = await fetchPart("screen");
    if (request === latest && html !== null && !(quietly && isInUse())) show(html);
  } catch (error) {
    trouble = `The server does not answer (${error.message}), so this page may be out of date.`;
  }
  if (request !== latest) return;
  Object.assign($("#trouble"), { textContent: trouble, hidden: !trouble });
  main.ariaBusy = false;
}

function show(html) {
  if (html === shown) return;
  const focused = main.contains(document.activeElement) && describe(document.activeElement);
  const folds = new Map([...main.querySelectorAll("summary")].map(s => [s.firstChild.data, s.parentNode.open]));
  main.innerHTML = shown = html;
  for (const summary of main.querySelectorAll("summary")) {
    summary.parentNode.open = folds.get(summary.firstChild.data) ?? summary.parentNode.open;
  }
  document.title = `${$("[data-title]").dataset.title} · hoofprint`;
  if ($("#map a")) activate($("#map a")).tabIndex = 0;
  if (focused) (main.querySelector(focused) ?? main).focus({ preventScroll: true });
}

// A selector that finds the same element in the next page.
function describe(element) {
  const name = ["id", "data-key", "data-node", "name", "href"].find(name => element.hasAttribute(name));
  return name ? `[${name}="${CSS.escape(element.getAttribute(name))}"]` : "main";
}

function isInUse() {
  return drag || main.querySelector("input:focus, select:focus, #map :focus") || !getSelection().isCollapsed;
}

// Builds the overview, and follows a live log.
async function keepUp() {
  for (let drawn = Date.now(); ; ) {
    await loading;
    const progress = $("#progress") && (await fetchPart("progress").catch(() => null));
    if (typeof progress === "string" && !progress.includes('role="alert"')) {
      if ($("#progress")) $("#progress").outerHTML = progress;
      if (progress.trim() && Date.now() - drawn < 2 * FOLLOW_MS) continue;
      shown = "";
    } else {
      await new Promise(resolve => setTimeout(resolve, $("#progress") ? FOLLOW_MS : 100));
      const isDue = Date.now() - drawn >= FOLLOW_MS && !document.hidden && !isInUse();
      if (!isDue || !($("[data-follows]") || !$("#trouble").hidden)) continue;
    }
    if (main.ariaBusy !== "true") await load({ quietly: progress === null });
    drawn = Date.now();
  }
}

// Moving

function go(url, { replace = false } = {}) {
  const [before, after] = [location, url = new URL(url, location)].map(u => new URLSearchParams(u.search));
  const isAnotherPage = SELECTION.some(name => before.get(name) !== after.get(name));
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  return load().then(() => {
    if (isAnotherPage && $(".heading, .totals")?.getBoundingClientRect().top < 0) $(".heading, .totals").scrollIntoView();
  });
}

function change(fields) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(fields)) value ? query.set(name, value) : query.delete(name);
  loading = go(`?${query.toString().replaceAll("%3A", ":")}`);
}

const unselected = () => Object.fromEntries([...SELECTION, "vs"].map(name => [name, null]));

addEventListener("popstate", () => (loading = load()));

addEventListener("click", event => {
  const href = event.target.closest("a[href]")?.getAttribute("href");
  if (!href?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  loading = go(href);
});

addEventListener("submit", event => {
  event.preventDefault();
  const form = event.target, input = form.querySelector("input"), text = input.value.trim();
  input.blur();
  if (form.id === "moment") change({ at: text, before: null });
  if (form.id === "search") change({ ...unselected(), q: text });
  if (form.id === "token") {
    sessionStorage.setItem("token", text.replace(/[^ -~]/g, "?")); // a header holds only ASCII
    form.reset();
    form.hidden = true;
    loading = load();
  }
});

addEventListener("change", ({ target }) => {
  if (!target.matches("select")) return;
  const reset = target.name === "partition" ? { ...unselected(), resource: null } : {};
  change({ ...reset, [target.name]: decodeURIComponent(target.value) });
});

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return void (event.key === "Escape" && event.target.blur());
  if (event.target.matches("#map a") && moveOnMap(event)) return event.preventDefault();
  if (event.key === "/") {
    event.preventDefault();
    return $("#search input").select();
  }
  const key = event.key === "=" ? "+" : event.key;
  const find = () => main.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!find() && main.ariaBusy !== "true") return;
  if (find()) event.preventDefault();
  if (event.repeat && main.ariaBusy === "true") return;
  // Each page has the links to its neighbours, so a press waits for the one before it.
  const press = () => find()?.href && go(find().href, { replace: event.repeat });
  loading = loading.then(press);
});

// The timeline

function pointOn(chart, event) {
  const box = chart.querySelector(".ground").getBoundingClientRect();
  const share = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
  const [start, end, step] = ["start", "end", "step"].map(name => Number(chart.dataset[name]));
  const at = start + share * (end - start);
  const round = Math.min(Math.max(Math.round(at / step) * step, start), end);
  const time = new Date(Math.ceil(round / 1000)).toISOString().replace(".000", "");
  return { x: event.clientX, share, time, step: Math.floor((at - start) / step) };
}

addEventListener("pointerdown", event => {
  const chart = event.target.closest("#chart");
  if (chart && !event.button && !event.target.closest("a")) drag = pointOn(chart, event);
});

addEventListener("pointermove", event => {
  const chart = $("#chart");
  if (!chart) return;
  const reading = $("#reading");
  reading.dataset.hint ??= reading.textContent;
  const point = (drag || event.target.closest("#chart")) && pointOn(chart, event);
  const readings = point && (chart.readings ??= JSON.parse(chart.dataset.readings));
  reading.textContent = point ? readings[point.step] ?? readings.at(-1) : reading.dataset.hint;
  const [left, right] = point ? [point.share, (drag ?? point).share].sort((a, b) => a - b) : [0, 0];
  $("#brush").setAttribute("x", `${100 * left}%`);
  $("#brush").setAttribute("width", drag ? `${100 * (right - left)}%` : point ? 1 : 0);
});

addEventListener("pointercancel", () => (drag = null));

addEventListener("pointerup", event => {
  const [first, last] = [drag, drag && $("#chart") && pointOn($("#chart"), event)];
  drag = null;
  if (!last) return;
  if (Math.abs(last.x - first.x) >= SHORTEST_DRAG_PX) {
    const [from, to] = [first, last].sort((a, b) => a.x - b.x).map(point => point.time);
    change({ from, to });
  } else {
    change(event.shiftKey ? { vs: last.time } : { at: last.time, before: null });
  }
});

// The map of nodes. To keep it small, a cell becomes a link only when it is reached.

function activate(cell) {
  const condition = cell.classList[1] ? `, ${cell.classList[1]}` : "";
  cell.href = `${$("#map").dataset.link}&node=${cell.dataset.node}`.replace("?&", "?");
  cell.title = `${decodeURIComponent(cell.dataset.node)}: ${cell.dataset.use}${condition}`;
  if (!cell.hasAttribute("tabindex")) cell.tabIndex = -1;
  return cell;
}

addEventListener("pointerover", ({ target }) => target.matches("#map a") && activate(target));

function moveOnMap({ target, key }) {
  const columns = getComputedStyle($("#map")).gridTemplateColumns.split(" ").length;
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  const cells = [...$("#map").children], next = by && cells[cells.indexOf(target) + by];
  if (next) {
    target.tabIndex = -1;
    activate(next).tabIndex = 0;
    next.focus();
  }
  return by;
}

loading = load();
keepUp();
