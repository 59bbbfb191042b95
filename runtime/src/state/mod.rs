pub(crate) mod seal;
