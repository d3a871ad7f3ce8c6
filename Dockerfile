ARG GO_IMAGE=golang:1.26

# The builder runs natively and cross-compiles, so an image for another processor needs no emulator.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY services services
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -o /cluster-health-api -trimpath \
    -ldflags "-s -w -X github.com/cluster-health/cluster-health/internal/buildinfo.version=$VERSION" ./cmd/cluster-health-api

FROM scratch
ARG VERSION
ARG REVISION
ARG SOURCE=https://github.com/cluster-health/cluster-health
LABEL org.opencontainers.image.title="cluster-health-api" \
      org.opencontainers.image.description="Serves daily availability from a metrics store to a status page" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.source="$SOURCE"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /cluster-health-api /cluster-health-api
# A number, since Kubernetes cannot check a name against runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/cluster-health-api"]
