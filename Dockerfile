# The server, on the small install. `.ci/lite` runs these instructions without Docker.
#
#   docker build -t offenseval .
#   docker run -p 8080:8080 -e OFFENSEVAL_KEY=... offenseval --workers 2
FROM python:3.11-slim
WORKDIR /app

COPY pyproject.toml LICENSE source/
COPY packaging/lite source/packaging/lite/
COPY features source/features/
COPY offenseval source/offenseval/
RUN python -m venv env && env/bin/pip install --quiet --no-cache-dir ./source/packaging/lite
RUN rm -r source && mkdir -m 1777 compiled

# Compile the scoring loops now. On another kind of processor, they compile again at the start.
USER 10001
ENV NUMBA_CACHE_DIR=/app/compiled
RUN env/bin/python -c "import offenseval; offenseval.warm_up()"

EXPOSE 8080
HEALTHCHECK --start-period=60s CMD env/bin/python -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/health'); exit(c.getresponse().status != 200)"
ENTRYPOINT ["/app/env/bin/offenseval", "serve", "--host", "0.0.0.0", "--port", "8080"]
