// A method with a function inlined into it, for the symbol tests.
#![no_std]

pub struct Counter(u64);

#[inline(always)]
fn scramble(value: u64) -> u64 {
    value.wrapping_mul(31) ^ (value >> 7)
}

impl Counter {
    #[inline(never)]
    pub fn advance(&mut self, steps: u64) {
        for _ in 0..steps {
            self.0 = scramble(self.0);
        }
    }
}
