//! End-to-end tests, one module for each topic. The harness is this package's library.

mod arguments;
mod bodies;
mod cli;
mod confirmation;
mod credentials;
mod curation;
mod filter;
mod generated;
mod large;
mod limits;
mod oauth;
mod pagination;
mod parameters;
mod planted;
mod protocol;
mod regenerate;
mod regenerate_builds;
mod replies;
mod resources;
mod retries;
mod schemas;
mod shop;
mod sources;
mod specs;
mod tasks;
mod tls;
