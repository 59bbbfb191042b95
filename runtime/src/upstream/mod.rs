mod bind;
pub(crate) mod credentials;
pub(crate) mod decode;
pub(crate) mod encode;
pub(crate) mod routes;
mod send;
pub(crate) mod transport;

use crate::engine::arguments as validate;
use crate::engine::call::Call;
pub(crate) use transport::{Fault, Transport};
