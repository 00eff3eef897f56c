# From the repository's root: docker build --file deploy/Dockerfile --tag ponder:0.2.0 .

# Any Debian with Python 3.11 or later, and its venv module.
ARG BASE=docker.io/library/python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/ponder \
    && /opt/ponder/bin/pip install --no-cache-dir --constraint constraints.txt \
        ".[ocr,s3,sftp,webdav]"

FROM ${BASE}
# Git and ssh are for sources, and the fonts for what Ponder's own lack in a PDF.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        git openssh-client fonts-noto-core fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp ponder \
    && install --directory --owner ponder --group ponder /data /models
COPY --from=build /opt/ponder /opt/ponder
# Only /data, /models and /tmp are written to, so the rest may be read-only.
ENV PATH=/opt/ponder/bin:/usr/local/bin:/usr/bin:/bin \
    PONDER_DATA=/data \
    PONDER_MODEL_CACHE=/models \
    HF_HOME=/models/downloads
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["ponder"]
CMD ["serve", "--host", "0.0.0.0"]
