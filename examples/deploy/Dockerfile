# From the checkout's root: docker build -f examples/deploy/Dockerfile -t chinwag .

FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY plugins plugins
COPY adapters adapters
COPY trainers trainers
RUN python -m venv /opt/chinwag \
    && /opt/chinwag/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 chinwag && install -d -o chinwag -m 700 /data
COPY --from=build /opt/chinwag /opt/chinwag
ENV PATH=/opt/chinwag/bin:$PATH CHINWAG_HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["chinwag"]
CMD ["telegram"]
