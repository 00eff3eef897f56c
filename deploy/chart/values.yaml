# NATS, PostgreSQL and Weaviate are yours to run. docs/deploy.md shows a whole install.

image:
  repository: ponder # built from deploy/Dockerfile
  tag: "" # Empty: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any of docs/reference/settings.md that is no secret, for every service, as in `PONDER_RATE_LIMIT: 600`.
settings: {}

secrets:
  # A Secret of your own with the keys below, in place of the chart's.
  existingSecret: ""
  # A pod gets only those that it needs, each as the setting that begins with PONDER_.
  values:
    PONDER_SERVICE_TOKEN: "" # required
    NATS_URL: "" # required
    DATABASE_URL: "" # required: an ordinary role that owns its database
    API_KEYS: "" # KEY:ORG[:USER[:ROLE[:GROUP+GROUP]]], one a line. A change restarts nothing.
    PONDER_METRICS_TOKEN: ""
    OIDC_CLIENT_SECRET: "" # with settings.PONDER_OIDC_CLIENT_ID
    WEAVIATE_API_KEY: ""
    OPENAI_API_KEY: ""
    GEMINI_API_KEY: ""
    COHERE_API_KEY: ""

apiKeys:
  enabled: true # False: only JWTs, which need settings.PONDER_OIDC_ISSUER.

index:
  # `weaviate`, or `embedded`: one retrieval replica, with the index on a volume.
  kind: weaviate
  weaviate:
    url: ""
    grpcUrl: "" # Empty: port 50051 of the same host.
  embedded:
    size: 20Gi
    storageClass: ""

modelCache:
  # False: each new pod downloads and prepares its models. True: they share one volume.
  persistent: false
  existingClaim: ""
  size: 8Gi
  storageClass: "" # It must offer ReadWriteMany.

grpcTls:
  # A Secret with tls.crt, tls.key and ca.crt. Naming one turns TLS on between the services.
  secretName: ""
  serverName: ponder # a name in that certificate

services:
  gateway:
    replicas: { min: 2, max: 6 } # Equal numbers turn autoscaling off.
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 1Gi }
  orchestration: # With `PONDER_LLM: local:REPO` it runs that model: add its cores and memory.
    replicas: { min: 2, max: 6 }
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 1Gi }
  decomposition:
    replicas: { min: 2, max: 4 }
    resources:
      requests: { cpu: 100m, memory: 192Mi }
      limits: { memory: 512Mi }
  retrieval:
    replicas: { min: 2, max: 12 }
    resources:
      requests: { cpu: "2", memory: 1Gi }
      limits: { memory: 4Gi }
  evaluation:
    replicas: { min: 2, max: 12 }
    resources:
      requests: { cpu: "2", memory: 1536Mi }
      limits: { memory: 3Gi }

targetCpuPercent: 70
# More than a pause of 5 s and two stages of PONDER_DRAIN_TIMEOUT_MS.
terminationGracePeriodSeconds: 60
nodeSelector: {}
tolerations: []
podAnnotations: {}
# For every pod: files that settings name, such as PONDER_NATS_CREDS.
extraVolumes: []
extraVolumeMounts: []

clusterDomain: cluster.local
ports: { http: 8080, grpc: 50051, monitoring: 9090 }

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  annotations: {} # These win over the chart's.

networkPolicy:
  enabled: true
  # Each is a list of peers, as in a NetworkPolicy's `from`.
  httpFrom: [] # Empty: anyone.
  grpcFrom: [] # Your own gRPC clients of orchestration and retrieval. Empty: none.
  monitoringFrom: # Empty: none.
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Rules, as in a NetworkPolicy's `egress`. With any, pods reach only these, DNS and each other.
  egress: []
