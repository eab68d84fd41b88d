FROM python:3.11-slim AS build
ARG EXTRAS=mqtt,postgresql
COPY . /source
RUN python -m venv /opt/hushbell \
 && /opt/hushbell/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]"

FROM python:3.11-slim
COPY --from=build /opt/hushbell /opt/hushbell
RUN useradd --system --uid 9080 --home-dir /data hushbell && install -d -o hushbell -m 0700 /data
ENV PATH=/opt/hushbell/bin:$PATH HUSHBELL_STORAGE__DATA_DIR=/data HUSHBELL_SERVER__LISTEN=0.0.0.0:9080
USER hushbell
WORKDIR /data
VOLUME /data
EXPOSE 9080
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9080/healthz', timeout=5)"]
ENTRYPOINT ["hushbell"]
CMD ["serve"]
