# Three images, built from the project's root with
#   docker build -f deploy/Dockerfile --target server -t roadlens-server .
# and likewise `proxy` and `tools`. None writes to its root file system.

FROM debian:12-slim AS base

FROM base AS build
COPY deploy/apt-packages.txt deploy/install-packages.sh /setup/
RUN sed '/^# Tests/,$d' /setup/apt-packages.txt >/setup/build-packages.txt \
    && /setup/install-packages.sh --from /setup/build-packages.txt
COPY . /src
RUN cmake -GNinja -S /src -B /build -DROADLENS_TESTS=OFF \
    && cmake --build /build --target roadlens-server roadlens-drive \
    && cmake --install /build --prefix /out --strip --component programs

# The Python package, which finds the programs on PATH.
FROM base AS python
COPY deploy/install-packages.sh /setup/
RUN /setup/install-packages.sh python3-venv && python3 -m venv /opt/roadlens
COPY . /src
RUN ROADLENS_CLIENT_ONLY=1 /opt/roadlens/bin/pip install --no-cache-dir \
    --constraint /src/requirements.txt /src

FROM base AS runtime
COPY deploy/runtime-packages.txt deploy/install-packages.sh /setup/
RUN /setup/install-packages.sh --from /setup/runtime-packages.txt
COPY --from=build /out/bin/roadlens-server /usr/local/bin/

# The `roadlens` command, for jobs such as writing a dataset.
FROM runtime AS tools
RUN /setup/install-packages.sh python3
COPY --from=build /out/bin/roadlens-drive /usr/local/bin/
COPY --from=python /opt/roadlens /opt/roadlens
ENV PATH=/opt/roadlens/bin:/usr/local/bin:/usr/bin:/bin
USER 65532:65532
ENTRYPOINT ["roadlens"]

FROM base AS proxy
COPY deploy/install-packages.sh /setup/
RUN /setup/install-packages.sh haproxy
COPY deploy/haproxy.cfg /etc/haproxy/
USER 65532:65532
EXPOSE 50051
ENV ROADLENS_PROXY_LISTEN=0.0.0.0:50051
ENTRYPOINT ["/usr/sbin/haproxy", "-db", "-f", "/etc/haproxy/haproxy.cfg"]

# It refuses to start until it is given TLS with authentication, or --insecure.
FROM runtime AS server
USER 65532:65532
EXPOSE 50051 50052 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD ["roadlens-server", "--probe=127.0.0.1:50052"]
ENTRYPOINT ["roadlens-server", "--listen=0.0.0.0:50051", \
            "--health_listen=0.0.0.0:50052", "--metrics_listen=0.0.0.0:9090", \
            "--log_format=json"]
