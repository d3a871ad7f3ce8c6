# Builds the image of cluster-health-api, or with --target node-console that of the console.
ARG GO_IMAGE=golang:1.26

# The builder runs natively and cross-compiles, so an image for another processor needs no emulator.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY services services
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
ENV CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    LDFLAGS="-s -w -X github.com/cluster-health/cluster-health/internal/process/buildinfo.version=$VERSION"

FROM source AS build-console
RUN go build -o /node-console -trimpath -ldflags "$LDFLAGS" ./cmd/node-console

FROM source AS build
RUN go build -o /cluster-health-api -trimpath -ldflags "$LDFLAGS" ./cmd/cluster-health-api
WORKDIR /empty

FROM scratch AS base
ARG VERSION
ARG REVISION
ARG SOURCE=https://github.com/cluster-health/cluster-health
LABEL org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.source="$SOURCE"
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
# A number, since Kubernetes cannot check a name against runAsNonRoot.
USER 65532:65532

FROM base AS node-console
LABEL org.opencontainers.image.title="node-console" \
      org.opencontainers.image.description="Shows the nodes of Kubernetes clusters, and drains, fences and deletes them"
COPY --from=build-console /node-console /node-console
ENTRYPOINT ["/node-console"]

# The last stage is the default.
FROM base AS cluster-health-api
LABEL org.opencontainers.image.title="cluster-health-api" \
      org.opencontainers.image.description="Serves daily availability from a metrics store to a status page"
COPY --from=build /cluster-health-api /cluster-health-api
# For DATABASE. Docker gives a new volume the owner of the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /empty /var/lib/cluster-health
EXPOSE 8080
ENTRYPOINT ["/cluster-health-api"]
