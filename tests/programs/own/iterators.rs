// Spends nearly all its time in the standard library, on the marked line, by way of a derived Clone.
use std::hint::black_box;

#[derive(Clone)]
struct Parcel {
    labels: Vec<String>,
}

fn main() {
    let parcel = Parcel { labels: vec!["a label".to_string(); 1000] };
    let mut count = 0;
    for _ in 0..8000 {
        count += black_box(parcel.clone()).labels.len(); // first fault
    }
    assert_eq!(count, 8_000_000);
}
