FROM python:3.14-slim-trixie

# For backup and restore. Its major version is that of the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/base.txt /tmp/requirements.txt
RUN pip install --no-cache-dir --no-deps --requirement /tmp/requirements.txt
COPY . /tmp/feedsite
RUN pip install --no-cache-dir --no-deps /tmp/feedsite

RUN useradd --create-home --uid 1000 feedsite && install --directory --owner feedsite --mode 700 /data
USER feedsite
WORKDIR /data
ENV FEEDSITE_DATA_DIR=/data PYTHONUNBUFFERED=1
CMD ["feedsite", "run", "web"]
