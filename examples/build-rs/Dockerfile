# docker build -t shop-build-rs . && docker run -i --rm --env-file .env shop-build-rs
# The build sees this folder alone, so every path in Cargo.toml and build.rs must be inside it.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/shop-build-rs /usr/local/bin/shop-build-rs
ENTRYPOINT ["/usr/local/bin/shop-build-rs"]
