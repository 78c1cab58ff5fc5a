//! Threads that compute and panic. With an argument, a thread that overflows its stack.
use std::thread;

mod orbits {
    #[inline(never)]
    pub fn length(mut n: u64) -> u64 {
        let mut steps = 0;
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        steps
    }
}

fn recurse(depth: u64) -> u64 {
    let frame = [depth; 64];
    if depth == u64::MAX {
        return 0;
    }
    recurse(depth + 1) + unsafe { std::ptr::read_volatile(&frame) }[1]
}

fn main() {
    if std::env::args().len() > 1 {
        println!("{:?}", thread::spawn(|| recurse(0)).join().is_ok());
    }
    let workers: Vec<_> = (0..3)
        .map(|_| thread::spawn(|| (1..400_000).map(orbits::length).sum::<u64>()))
        .collect();
    for worker in workers {
        println!("{}", worker.join().unwrap());
    }
    println!("{}", thread::spawn(|| panic!("in a thread")).join().is_err());
    panic!("in main");
}
