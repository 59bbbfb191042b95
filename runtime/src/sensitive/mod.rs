//! Judges what is a secret, a regulated value or contact data.
