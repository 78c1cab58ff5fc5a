// sorts SECONDS: spends three quarters of that CPU time in Rust's library, and the rest in a loop.
use std::collections::BTreeMap;
use std::ptr::read_volatile;

extern "C" {
    fn clock() -> i64;
}

fn seconds() -> f64 {
    unsafe { clock() as f64 / 1e6 }
}

#[inline(never)]
#[no_mangle]
pub fn in_library(until: f64) {
    while seconds() < until {
        let mut words: Vec<String> = (0..500).map(|i| format!("{}", i * i % 997)).collect();
        words.sort();
        let places: BTreeMap<_, _> = words.iter().zip(0..).collect();
        assert!(places.len() > 1);
    }
}

#[inline(never)]
#[no_mangle]
pub fn on_its_own(until: f64) {
    while seconds() < until {
        for i in 0..200000 {
            unsafe { read_volatile(&i) };
        }
    }
}

fn main() {
    let length: f64 = std::env::args().nth(1).unwrap().parse().unwrap();
    for turn in 0..(length / 0.02) as i32 {
        in_library(f64::from(turn) * 0.02 + 0.015);
        on_its_own(f64::from(turn) * 0.02 + 0.02);
    }
}
