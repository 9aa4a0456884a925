# Put STORE_PASSWORD, and any FEEDSITE_ variables, in .env. See docs/deployment.md.
name: feedsite

x-environment: &environment
  DATABASE_URL: postgresql://feedsite:${STORE_PASSWORD:?put the output of openssl rand -hex 24 in .env}@postgres:5432/feedsite
  CELERY_BROKER_URL: redis://:${STORE_PASSWORD}@broker:6379/0
  FEEDSITE_FEED_REDIS_URLS: redis://:${STORE_PASSWORD}@feeds-1:6379/0,redis://:${STORE_PASSWORD}@feeds-2:6379/0
  FEEDSITE_DATA_DIR: /data
  FEEDSITE_URL: ${FEEDSITE_URL:-http://127.0.0.1:${FEEDSITE_PORT:-8000}}
  FEEDSITE_FLOWER_URL: ${FEEDSITE_FLOWER_URL:-http://127.0.0.1:${FEEDSITE_FLOWER_PORT:-5555}}
  # A proxy on the host reaches the containers from the gateway of Docker's network.
  FEEDSITE_TRUSTED_PROXIES: ${FEEDSITE_TRUSTED_PROXIES:-${FEEDSITE_URL:+172.16.0.0/12}}
  # Inside the containers. The ports are published on the host's loopback only.
  FEEDSITE_BIND: 0.0.0.0
  FEEDSITE_PORT: 8000
  FEEDSITE_FLOWER_BIND: 0.0.0.0
  FEEDSITE_FLOWER_PORT: 5555

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-site: &site
  <<: *service
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment: *environment
  volumes:
    - data:/data
  depends_on:
    migrate: { condition: service_completed_successfully }

x-worker: &worker
  <<: *site
  stop_grace_period: 30s
  healthcheck:
    # A worker touches this file with each heartbeat that it sends to the broker.
    test: [CMD-SHELL, find /tmp/ready -mmin -2 | grep -q .]
    interval: 15s
    start_period: 30s

x-redis: &redis
  <<: *service
  image: redis:8
  environment:
    REDISCLI_AUTH: ${STORE_PASSWORD}
  healthcheck:
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    interval: 5s

# Cached feeds are rebuilt from Postgres, so a shard has no persistence and evicts the least recently used keys.
x-feed-shard: &feed-shard
  <<: *redis
  command: >-
    redis-server --requirepass ${STORE_PASSWORD} --save ""
    --maxmemory ${FEEDSITE_FEED_MEMORY_MB:-1024}mb --maxmemory-policy allkeys-lru

services:
  postgres:
    <<: *service
    # A newer major version does not start on an existing volume.
    image: postgres:17
    command: >-
      postgres -c shared_buffers=512MB -c maintenance_work_mem=128MB -c max_wal_size=4GB
      -c random_page_cost=1.1 -c autovacuum_naptime=10s
    environment:
      POSTGRES_USER: feedsite
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --lc-ctype=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 512mb
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=feedsite]
      interval: 5s

  # One eviction would drop a whole queue. It has no persistence, because the outbox resends lost messages.
  broker:
    <<: *redis
    command: redis-server --requirepass ${STORE_PASSWORD} --save "" --maxmemory-policy noeviction

  feeds-1: *feed-shard
  feeds-2: *feed-shard

  migrate:
    <<: *site
    command: feedsite migrate --noinput
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      broker: { condition: service_healthy }
      feeds-1: { condition: service_healthy }
      feeds-2: { condition: service_healthy }

  web:
    <<: *site
    command: feedsite run web
    ports:
      - 127.0.0.1:${FEEDSITE_PORT:-8000}:8000
    healthcheck:
      test:
        - CMD-SHELL
        - python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:$$FEEDSITE_PORT/healthz')"
      interval: 15s
      start_period: 30s

  feeds-small:
    <<: *worker
    command: feedsite run feeds-small --ready-file /tmp/ready

  feeds-large:
    <<: *worker
    command: feedsite run feeds-large --ready-file /tmp/ready

  background:
    <<: *worker
    command: feedsite run background --ready-file /tmp/ready

  push:
    <<: *worker
    command: feedsite run push --ready-file /tmp/ready

  email:
    <<: *worker
    command: feedsite run email --ready-file /tmp/ready

  sms:
    <<: *worker
    command: feedsite run sms --ready-file /tmp/ready

  beat:
    <<: *site
    command: feedsite run beat

  flower:
    <<: *site
    command: feedsite run flower
    ports:
      - 127.0.0.1:${FEEDSITE_FLOWER_PORT:-5555}:5555
    healthcheck:
      test:
        - CMD-SHELL
        - python -c "import socket; socket.create_connection(('127.0.0.1', $$FEEDSITE_FLOWER_PORT))"
      interval: 30s
      start_period: 30s

volumes:
  data:
  postgres:
