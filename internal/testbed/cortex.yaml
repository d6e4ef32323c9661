# One Cortex process with local storage. It has Mimir's default limits, and
# short intervals so that tests need not wait.
target: all,alertmanager
auth_enabled: true
server:
  http_listen_address: 127.0.0.1
  http_listen_port: ${HTTP_PORT}
  grpc_listen_address: 127.0.0.1
  grpc_listen_port: ${GRPC_PORT}
  log_level: warn
distributor:
  shard_by_all_labels: true
  # On a busy machine, a push can take longer than the default of 2s.
  remote_timeout: 1m
  ring: &ring
    instance_addr: 127.0.0.1
    kvstore: {store: inmemory}
ingester:
  lifecycler:
    address: 127.0.0.1
    min_ready_duration: 0s
    final_sleep: 0s
    ring:
      kvstore: {store: inmemory}
      replication_factor: 1
frontend_worker:
  frontend_address: 127.0.0.1:${GRPC_PORT}
querier:
  active_query_tracker_dir: cortex/queries
blocks_storage:
  backend: filesystem
  filesystem: {dir: cortex/blocks}
  # With blocks this long, months of made-up history can be pushed, and stay in the ingester.
  tsdb: {dir: cortex/tsdb, block_ranges_period: [9600h], retention_period: 19200h}
  bucket_store: {sync_dir: cortex/sync}
compactor:
  data_dir: cortex/compactor
  sharding_ring: *ring
store_gateway:
  sharding_ring: *ring
ruler:
  enable_api: true
  rule_path: cortex/loaded-rules
  poll_interval: 1s
  evaluation_interval: 3s
  resend_delay: 10s
  alertmanager_url: http://127.0.0.1:${HTTP_PORT}/alertmanager
  ring: *ring
ruler_storage:
  backend: filesystem
  filesystem: {dir: cortex/rules}
alertmanager:
  enable_api: true
  data_dir: cortex/alertmanager
  external_url: http://127.0.0.1:${HTTP_PORT}/alertmanager
  poll_interval: 1s
  cluster: {listen_address: ""}
  sharding_ring: *ring
alertmanager_storage:
  backend: filesystem
  filesystem: {dir: cortex/alerts}
limits:
  # As -store.max-query-length=768h, which many installations set.
  max_query_length: 768h
  # So that made-up history can be pushed at once.
  ingestion_rate: 100000000
  ingestion_burst_size: 100000000
  ruler_max_rules_per_rule_group: 20
  ruler_max_rule_groups_per_tenant: 70
runtime_config:
  file: cortex-overrides.yaml
