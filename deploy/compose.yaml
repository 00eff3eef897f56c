# Ponder's five services, with their stores and a trace viewer. docs/deploy.md shows how to make
# the .env file beside this one, whose passwords go into URLs and so must be letters and digits.
name: ponder

x-environment: &environment
  PONDER_ORCHESTRATION_ADDR: orchestration:50051
  PONDER_DECOMPOSITION_ADDR: decomposition:50051
  PONDER_RETRIEVAL_ADDR: retrieval:50051
  PONDER_EVALUATION_ADDR: evaluation:50051
  PONDER_MONITORING_ADDR: 0.0.0.0:9090
  PONDER_SERVICE_TOKEN: ${PONDER_SERVICE_TOKEN:?Set it in deploy/.env}
  PONDER_METRICS_TOKEN: ${PONDER_METRICS_TOKEN:-}
  PONDER_NATS_URL: nats://ponder:${NATS_PASSWORD:?Set it in deploy/.env}@nats:4222
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

x-database: &database
  PONDER_DATABASE_URL: postgresql://ponder:${DATABASE_PASSWORD:?Set it in deploy/.env}@postgres/ponder

x-ponder: &ponder
  image: ponder:0.2.0
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - { path: settings.env, required: false } # any other settings, for all five
  environment: *environment
  volumes: ["models:/models", /data, /tmp]
  depends_on:
    nats: &healthy { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - from urllib.request import urlopen; urlopen("http://127.0.0.1:9090/readyz")
    interval: 5s
    start_period: 10m # A first start downloads the models.

services:
  gateway:
    <<: *ponder
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, gateway, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *environment
      PONDER_API_KEYS: ${PONDER_API_KEYS:?Set it in deploy/.env}
      PONDER_OIDC_CLIENT_SECRET: ${PONDER_OIDC_CLIENT_SECRET:-}
      PONDER_URL: http://127.0.0.1:8080 # for commands that are run in the container
      PONDER_TRACE_URL: http://127.0.0.1:16686/trace/{trace_id}

  orchestration:
    <<: *ponder
    command: [serve, orchestration, --host, 0.0.0.0]
    environment:
      <<: [*environment, *database]
    depends_on: { nats: *healthy, postgres: *healthy }

  retrieval:
    <<: *ponder
    command: [serve, retrieval, --host, 0.0.0.0]
    environment:
      <<: [*environment, *database]
      PONDER_WEAVIATE_URL: http://weaviate:8080
      PONDER_WEAVIATE_API_KEY: ${WEAVIATE_API_KEY:?Set it in deploy/.env}
    depends_on: { nats: *healthy, postgres: *healthy, weaviate: *healthy }

  decomposition:
    <<: *ponder
    command: [serve, decomposition, --host, 0.0.0.0]

  evaluation:
    <<: *ponder
    command: [serve, evaluation, --host, 0.0.0.0]

  nats:
    image: nats:2.11-alpine
    restart: unless-stopped
    command:
      - --jetstream
      - --store_dir=/data
      - --http_port=8222
      - --user=ponder
      - --pass=${NATS_PASSWORD}
    volumes: ["nats:/data"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env} # the superuser's
      DATABASE_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./postgres-init.sql:/docker-entrypoint-initdb.d/ponder.sql:ro
    healthcheck:
      # Over TCP, which opens only once the role has been made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ponder]
      interval: 5s
      start_period: 1m

  weaviate:
    image: semitechnologies/weaviate:1.39.0
    restart: unless-stopped
    command: [--host, 0.0.0.0, --port, "8080", --scheme, http]
    environment:
      AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED: "false"
      AUTHENTICATION_APIKEY_ENABLED: "true"
      AUTHENTICATION_APIKEY_ALLOWED_KEYS: ${WEAVIATE_API_KEY}
      AUTHENTICATION_APIKEY_USERS: ponder
      AUTOSCHEMA_ENABLED: "false"
      CLUSTER_HOSTNAME: weaviate
      DISABLE_TELEMETRY: "true"
      GO_PROFILING_DISABLE: "true"
      PERSISTENCE_DATA_PATH: /var/lib/weaviate
    volumes: ["weaviate:/var/lib/weaviate"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8080/v1/.well-known/ready"]
      interval: 5s
      start_period: 1m

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  models:
  nats:
  postgres:
  weaviate:
