# docker build -t shop-mcp . && docker run -i --rm --env-file .env shop-mcp
# The build sees this folder alone, so every path in Cargo.toml must be inside it.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/shop-mcp /usr/local/bin/shop-mcp
ENTRYPOINT ["/usr/local/bin/shop-mcp"]
