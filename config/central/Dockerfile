FROM python:3.11-slim
RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/requirements.lock "/source[neo4j]" \
    && useradd --create-home penside
USER penside
CMD ["penside", "sync", "--config", "/etc/penside.yaml"]
