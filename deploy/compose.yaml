# A whole site on one machine. See docs/deploying.md.
name: mindchart

x-mindchart: &mindchart
  image: mindchart
  pull_policy: never
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    MINDCHART_URL: https://${STAFF_HOST:?}
    MINDCHART_PATIENT_URL: https://${PATIENT_HOST:?}
    MINDCHART_SECRET_KEY: ${MINDCHART_SECRET_KEY:?Make one with openssl rand -hex 32}
    # Without TLS, because this network exists only inside the machine.
    DATABASE_URL: postgres://mindchart:${POSTGRES_PASSWORD:?}@postgres/mindchart?sslmode=disable
    CELERY_BROKER_URL: redis://redis/0
  volumes: ["files:/srv/mindchart"]
  depends_on:
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  prepare:
    <<: *mindchart
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: prepare
    restart: "no"
    volumes: ["files:/srv/mindchart", "home:/var/lib/mindchart", "backups:/var/backups/mindchart"]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *mindchart
    command: serve --host 0.0.0.0 --port 8000
  patients:
    <<: *mindchart
    command: serve --host 0.0.0.0 --port 8001 --patients --processes 1
    volumes: []

  notes:
    <<: *mindchart
    command: worker
  long:
    <<: *mindchart
    command: worker --lane long
    volumes: ["files:/srv/mindchart", "home:/var/lib/mindchart"]
  training:
    <<: *mindchart
    command: worker --lane training

  proxy:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["${STAFF_LISTEN:?}:8443", "${PATIENT_LISTEN:?}:9443"]
    environment:
      STAFF_HOST: ${STAFF_HOST}
      STAFF_LISTEN: "8443"
      STAFF_SERVER: web:8000
      PATIENT_HOST: ${PATIENT_HOST}
      PATIENT_LISTEN: "9443"
      PATIENT_SERVER: patients:8001
    volumes: ["./nginx:/etc/nginx/templates:ro", "./tls:/etc/mindchart/tls:ro"]
    # nginx looks a name up once, as it starts.
    depends_on:
      web: {condition: service_started, restart: true}
      patients: {condition: service_started, restart: true}

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 1gb
    command: -c shared_buffers=1GB
    environment:
      POSTGRES_USER: mindchart
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mindchart]
      interval: 2s
      retries: 60

  # It only wakes workers, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  database:
  files:
  backups:
  home:
