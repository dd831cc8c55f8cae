# Two replicas behind the proxy, on 127.0.0.1:50051. Run make-secrets.sh first.
name: roadlens

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  roadlens:
    <<: *confined
    image: roadlens-server
    build: {context: .., dockerfile: deploy/Dockerfile, target: server}
    command:
      - --tls_cert=/run/secrets/tls.crt
      - --tls_key=/run/secrets/tls.key
      - --token_file=/run/secrets/token
    secrets: [tls.crt, tls.key, token]
    stop_grace_period: 30s
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 4G}

  proxy:
    <<: *confined
    image: roadlens-proxy
    build: {context: .., dockerfile: deploy/Dockerfile, target: proxy}
    environment:
      ROADLENS_REPLICAS: roadlens:50051
      ROADLENS_PROXY_TLS: /run/secrets
      ROADLENS_REPLICA_TLS_NAME: roadlens-replicas
    secrets: [tls.crt, tls.key, ca.crt]
    ports: ["127.0.0.1:50051:50051"]
    depends_on:
      roadlens: {condition: service_healthy}

secrets:
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  ca.crt: {file: secrets/ca.crt}
  token: {file: secrets/token}
