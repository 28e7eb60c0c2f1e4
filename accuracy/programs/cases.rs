//! Cases for Rust's standard library, with the protocol of harness.h.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{mpsc, Arc, Condvar, Mutex};
use std::{env, io, process, ptr, thread, time::Duration};

#[repr(align(128))]
struct Padded<T>(T);

const ZERO: Padded<AtomicU64> = Padded(AtomicU64::new(0));
static TALLIES: [Padded<AtomicU64>; 2] = [ZERO; 2];
static TOTALS: [Padded<Mutex<u64>>; 2] = [Padded(Mutex::new(0)), Padded(Mutex::new(0))];

struct Inbox {
    items: u64,
    waiters: u32,
}
static INBOX: Mutex<Inbox> = Mutex::new(Inbox { items: 0, waiters: 0 });
static POSTED: Condvar = Condvar::new();

fn threads(count: usize, step: impl Fn(usize) + Clone + Send + 'static) {
    for worker in 0..count {
        let step = step.clone();
        thread::spawn(move || loop {
            step(worker);
            let tally = &TALLIES[worker].0;
            tally.store(tally.load(Relaxed) + 1, Relaxed);
        });
    }
}

#[inline(never)]
fn post(check_for_waiters: bool) {
    let mut inbox = INBOX.lock().unwrap();
    inbox.items += 1;
    let notify = !check_for_waiters || inbox.waiters > 0;
    drop(inbox);
    if notify {
        POSTED.notify_one();
    }
}

#[inline(never)]
fn read(settings: &u64) {
    // SAFETY: a reference is valid to read. Volatile keeps the compiler from dropping the read.
    unsafe { ptr::read_volatile(settings) };
}

/// One thread owns the state. Each caller sends it a channel, and waits there for the answer.
fn actor() {
    let (requests, mailbox) = mpsc::channel::<mpsc::Sender<u64>>();
    thread::spawn(move || {
        for (id, reply) in (0..).zip(mailbox) {
            reply.send(id).unwrap();
        }
    });
    threads(2, move |_| {
        let (reply, answer) = mpsc::channel();
        requests.send(reply).unwrap();
        read(&answer.recv().unwrap());
    });
}

fn main() {
    let settings = Arc::new(1);
    match env::args().nth(1).as_deref() {
        Some("mutex") => threads(2, |_| *TOTALS[0].0.lock().unwrap() += 1),
        Some("own-mutex") => threads(2, |worker| *TOTALS[worker].0.lock().unwrap() += 1),
        Some("notify") => threads(1, |_| post(false)),
        Some("notify-waiters") => threads(1, |_| post(true)),
        Some("clone") => threads(2, move |_| read(&Arc::clone(&settings))),
        Some("borrow") => threads(2, move |_| read(&settings)),
        Some("actor") => actor(),
        _ => {
            eprintln!("usage: rust mutex|own-mutex|notify|notify-waiters|clone|borrow|actor");
            process::exit(2);
        }
    }
    thread::sleep(Duration::from_millis(100));
    println!("ready");
    for _ in io::stdin().lines() {
        println!("{}", TALLIES.iter().map(|t| t.0.load(Relaxed)).sum::<u64>());
    }
}
