//! What the model may pass, what the server adds, which requests follow and what may come back.

mod operation;
mod schema;

pub use operation::Style;
pub use schema::{Notes, Schema, Type, Xml};
