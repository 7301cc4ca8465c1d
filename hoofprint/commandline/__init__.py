"""Click wiring, a module for each area: parse, call one function, print."""
