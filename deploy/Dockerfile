# From the repository's root: docker build --file deploy/Dockerfile --tag ponder:0.1.0 .

FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ponder \
    && /opt/ponder/bin/pip install --no-cache-dir --constraint constraints.txt ".[ocr]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp ponder \
    && install --directory --owner ponder --group ponder /data /models
COPY --from=build /opt/ponder /opt/ponder
# Only /data, /models and /tmp are written to, so the rest may be read-only.
ENV PATH=/opt/ponder/bin:$PATH \
    PONDER_DATA=/data \
    PONDER_MODEL_CACHE=/models \
    HF_HOME=/models/downloads
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["ponder"]
CMD ["serve", "--host", "0.0.0.0"]
