//! Bytes as a series of decisions.

/// Once the bytes run out every choice is the first, which is always the simplest.
pub struct Choices<'b>(std::slice::Iter<'b, u8>);

impl<'b> Choices<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        Self(bytes.iter())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % limit)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A number that reaches any place in a reply.
    pub fn place(&mut self) -> usize {
        self.below(256) * 256 + self.below(256)
    }

    pub fn rest(self) -> &'b [u8] {
        self.0.as_slice()
    }
}
