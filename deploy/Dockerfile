FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/mindchart \
    && /opt/mindchart/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/mindchart /opt/mindchart
RUN useradd --uid 10001 mindchart \
    && install -d -o mindchart -m 700 /var/lib/mindchart /srv/mindchart /var/backups/mindchart
USER mindchart
ENV PATH=/opt/mindchart/bin:$PATH MINDCHART_HOME=/var/lib/mindchart MINDCHART_FILES=/srv/mindchart
ENTRYPOINT ["mindchart"]
