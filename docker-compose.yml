# STORECAST_PASSWORD=... POSTGRES_PASSWORD=... docker compose up --build
# The UI is then at http://127.0.0.1:4200; sign in with admin:<STORECAST_PASSWORD>. See docs/deploying.md.
name: storecast

x-storecast: &storecast
  build: .
  init: true
  restart: unless-stopped

x-client: &client
  PREFECT_API_URL: http://server:4200/api
  no_proxy: &direct 127.0.0.1,server,${no_proxy:-${NO_PROXY:-}}
  PREFECT_API_AUTH_STRING: &auth admin:${STORECAST_PASSWORD:?choose a password for the UI and the API}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_DB: prefect
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start opens only the socket while it sets the database up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, prefect]
      interval: 5s
      retries: 20

  server:
    <<: *storecast
    # It also serves the reports, so it reads the config and the runs.
    command: storecast serve storecast.toml --server-only --host 0.0.0.0 --port 4200
    environment:
      no_proxy: *direct
      PREFECT_SERVER_API_AUTH_STRING: *auth
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: *database-password
    volumes:
      - ${STORECAST_FOLDER:-data}:/data:ro
    ports:
      - ${STORECAST_ADDRESS:-127.0.0.1}:4200:4200
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      timeout: 10s
      start_period: 120s

  storecast:
    <<: *storecast
    # By its host's name, a new container knows the deployments of the last one.
    hostname: storecast
    # An empty folder gets the demo, and new sales for it each week. A storecast.toml of yours is served as it is.
    command:
      - sh
      - -ec
      - |
        test -e storecast.toml || storecast demo . --no-prefect
        if grep -q "written by .storecast demo" storecast.toml && storecast demo . --feed; then
          while sleep 3600; do storecast demo . --feed || true; done &
        fi
        exec storecast serve storecast.toml
    environment:
      <<: *client
      STORECAST_REPORTS_URL: /reports
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8080"
    volumes: &data
      - ${STORECAST_FOLDER:-data}:/data
    depends_on:
      server: {condition: service_healthy}
    healthcheck:
      # Unhealthy once it has stopped asking the server for runs.
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      interval: 30s
      timeout: 10s
      start_period: 120s

  # With `--profile dask`, and [run] runner = "dask", scheduler = "tcp://dask-scheduler:8786" in the config.
  # Dask has no password, so its ports are not published.
  dask-scheduler:
    <<: *storecast
    profiles: [dask]
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786)).close()"]
      interval: 10s
      start_period: 60s

  dask-worker:
    <<: *storecast
    profiles: [dask]
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --memory-limit 0 --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *client
    volumes: *data
    deploy:
      replicas: 2
    depends_on:
      dask-scheduler: {condition: service_healthy}

volumes:
  postgres:
  data:
