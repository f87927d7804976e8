FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY src /source/src
COPY flows /source/flows
COPY tasks /source/tasks
COPY deployments /source/deployments
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[dask,s3,sql]" && rm -rf /source

RUN useradd --create-home --uid 1000 storecast && install -d -o storecast -g storecast /data
USER storecast
WORKDIR /data

# For Dask's workers, which load Prefect before storecast can set these.
ENV DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false

CMD ["storecast", "--help"]
