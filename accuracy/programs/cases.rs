//! Cases for Rust's standard library, with the protocol of harness.h.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{mpsc, Arc, Condvar, Mutex, RwLock, RwLockWriteGuard};
use std::{env, io, process, ptr, thread, time::Duration};

#[repr(align(128))]
struct Padded<T>(T);

const ZERO: Padded<AtomicU64> = Padded(AtomicU64::new(0));
static TALLIES: [Padded<AtomicU64>; 8] = [ZERO; 8];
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

static SESSION: RwLock<u64> = RwLock::new(1);

#[inline(never)]
fn digest(mut x: u64, rounds: u32) -> u64 {
    for _ in 0..rounds {
        x = x.wrapping_mul(6364136223846793005) ^ (x >> 7);
    }
    x
}

/// A thread that finds the lock taken sleeps through its release.
fn acquire_by_polling() -> RwLockWriteGuard<'static, u64> {
    loop {
        if let Ok(session) = SESSION.try_write() {
            return session;
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// Holds the lock for about 100 us, and then waits a millisecond for the client.
fn update_session(polls: bool) {
    let mut session = if polls { acquire_by_polling() } else { SESSION.write().unwrap() };
    *session = digest(*session, 60_000);
    drop(session);
    thread::sleep(Duration::from_millis(1));
}

#[inline(never)]
fn read_again() -> u64 {
    *SESSION.read().unwrap()
}

/// A reader that takes the lock a second time waits for ever, once a writer has queued between.
fn read_beside_writer(reenters: bool) {
    thread::spawn(|| loop {
        thread::sleep(Duration::from_millis(5));
        *SESSION.write().unwrap() += 1;
    });
    threads(1, move |_| {
        let session = SESSION.read().unwrap();
        read(&digest(*session, 40_000));
        let seen = if reenters { read_again() } else { *session };
        drop(session);
        read(&digest(seen, 40_000));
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
        Some("poll-lock") => threads(8, |_| update_session(true)),
        Some("block-on-lock") => threads(8, |_| update_session(false)),
        Some("reenter") => read_beside_writer(true),
        Some("pass-guard") => read_beside_writer(false),
        _ => {
            eprintln!("usage: rust MODE, as in accuracy/cases/rust.toml");
            process::exit(2);
        }
    }
    thread::sleep(Duration::from_millis(100));
    println!("ready");
    for _ in io::stdin().lines() {
        println!("{}", TALLIES.iter().map(|t| t.0.load(Relaxed)).sum::<u64>());
    }
}
