"""Run a Ray cluster of two nodes on loopback, print its address, and stop it when standard input closes.

A line on standard input kills the second node.
"""

import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

# Even with the dashboard and usage statistics off, this process would ask cloud metadata servers where it runs,
# and tell Ray's makers that statistics are off.
Node.start_api_server = lambda *_, **__: None

cluster = Cluster()
options = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1", "include_log_monitor": False}
cluster.add_node(include_dashboard=False, no_monitor=True, **options)
second = cluster.add_node(**options)
print(cluster.address, flush=True)
for _ in sys.stdin:
    cluster.remove_node(second, allow_graceful=False)
cluster.shutdown()
