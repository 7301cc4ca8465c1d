# From the repository's root: docker build -f deploy/Dockerfile -t hoofprint:0.2.0 .
FROM python:3.12-slim
RUN --mount=type=bind,target=/source,rw \
    pip install --no-cache-dir '/source[kubernetes,postgresql]' \
    && useradd --uid 10001 --no-create-home hoofprint \
    && install --directory --owner hoofprint /data
USER 10001
WORKDIR /data
EXPOSE 9080
ENTRYPOINT ["hoofprint"]
CMD ["--help"]
