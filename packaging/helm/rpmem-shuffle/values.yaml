# docs/kubernetes.md explains these.

# Required: the image that you built from docker/Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# A Secret with the key `secret`. Without one, the chart makes its own and keeps it over upgrades.
existingSecret: ""

# The pods' user and group. It is not Spark's, so that no executor can open a pool on a host's volume.
user: 7461

# Quotas and weights, as in a server's conf file. Running servers take a change.
limits: |
  quota = unlimited

port: 7461
metricsPort: 7462

# Servers for spark.shuffle.rpmem.store=pool.
pool:
  enabled: true
  servers: 3
  poolSize: 8g
  # Any source of a volume. A server keeps its data over a restart of its container, and over a
  # replacement of its pod only on a volume that outlives the pod, such as a hostPath.
  poolVolume:
    emptyDir: {medium: Memory}
  overflowVolume:
    emptyDir: {}
  # A pool in memory counts against the limit. Allow a quarter more than poolSize, and 2Gi for the JVM.
  resources:
    requests: {cpu: 1, memory: 12Gi}
    limits: {memory: 12Gi}
  # More flags of `rpmem server`, such as --provider=verbs.
  flags: []
  # For a second interface on an RDMA card, name it in a pod annotation.
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# A daemon on each node, for spark.shuffle.rpmem.store=node. It is on the node's network.
node:
  enabled: false
  poolSize: 8g
  poolVolume:
    emptyDir: {medium: Memory}
  overflowVolume:
    emptyDir: {}
  resources:
    requests: {cpu: 1, memory: 12Gi}
    limits: {memory: 12Gi}
  flags: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

clusterDomain: cluster.local
