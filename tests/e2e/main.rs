//! End-to-end tests, one module for each topic.
