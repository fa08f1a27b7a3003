apiVersion: v2
name: rpmem-shuffle
description: RPMem Shuffle's replicated pool and node daemons. Linted, and not yet run on a cluster.
type: application
version: 0.1.0
