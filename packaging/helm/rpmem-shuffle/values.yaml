# docs/deployment.md explains these.

# Required: the image that you built from docker/Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# A Secret with the key `secret`. Without one, the chart makes its own and keeps it over upgrades.
existingSecret: ""

# The pods' user and group. It is not Spark's, so that no executor can open a pool on a host's volume.
user: 7461

# Quotas and weights, as in a server's conf file. Running servers take a change. With no quota, an
# application still leaves a sixteenth of the pool and the disk to the others.
limits: |
  quota = unlimited

port: 7461
metricsPort: 7462

# Servers for spark.shuffle.rpmem.store=pool.
pool:
  enabled: true
  servers: 3
  # Where the servers register, such as zk://zookeeper:2181/rpmem. The file system rpmem:// needs it.
  zookeeper: ""
  poolSize: 8g
  # Any source of a volume. A server keeps its data over a restart of its container, and over a
  # replacement of its pod only on a volume that outlives the pod, such as a hostPath. With an
  # emptyDir for either, it refuses files, and the Java client's values and allocations.
  poolVolume:
    emptyDir: {medium: Memory}
  overflowVolume:
    emptyDir: {}
  # The spec of a PersistentVolumeClaim for each server, which takes the place of both volumes.
  volumeClaim: {}
  # How long a pod that is told to stop may copy its data to the other servers.
  drainSeconds: 1800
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
  # How long a pod that is told to stop waits for Spark to free its maps, which have no copy.
  drainSeconds: 600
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
