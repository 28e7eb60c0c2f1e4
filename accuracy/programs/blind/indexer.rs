//! Blind cases in Rust. Usage: MODE [fixed].
use std::hint::black_box;
use std::io::{stdin, BufRead, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{exit, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex};
use std::thread::{sleep, spawn};
use std::time::Duration;

static DONE: AtomicU64 = AtomicU64::new(0);

/// Computes for about this many microseconds.
fn digest(seed: u64, microseconds: u64) -> u64 {
    let mut state = black_box(seed) | 1;
    for _ in 0..microseconds * 500 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    black_box(state)
}

fn run_job(job: u64) {
    digest(job, 800);
    DONE.fetch_add(1, Relaxed);
}

/// Workers share a receiver. A guard made in `while let` lives to the end of the loop's body.
fn workers(fixed: bool) {
    let (submit, jobs) = sync_channel(64);
    let jobs = Arc::new(Mutex::new(jobs));
    for _ in 0..4 {
        let jobs = jobs.clone();
        if fixed {
            spawn(move || loop {
                let job = jobs.lock().unwrap().recv().unwrap();
                run_job(job);
            });
        } else {
            spawn(move || {
                while let Ok(job) = jobs.lock().unwrap().recv() {
                    run_job(job);
                }
            });
        }
    }
    spawn(move || (0..).try_for_each(|job| submit.send(job)));
}

/// Three stages pass records through channels with no buffer, singly or 512 at a time.
fn stages(fixed: bool) {
    let batch = if fixed { 512 } else { 1 };
    let (to_filter, parsed) = sync_channel::<Vec<u64>>(0);
    let (to_index, filtered) = sync_channel::<Vec<u64>>(0);
    spawn(move || loop {
        let records = (0..batch).map(|line| digest(line, 1)).collect();
        to_filter.send(records).unwrap();
    });
    spawn(move || {
        while let Ok(mut records) = parsed.recv() {
            records.retain(|record| digest(*record, 1) != 0);
            to_index.send(records).unwrap();
        }
    });
    spawn(move || {
        while let Ok(records) = filtered.recv() {
            black_box(records.iter().map(|record| digest(*record, 1)).max());
            DONE.fetch_add(records.len() as u64, Relaxed);
        }
    });
}

/// Sessions announce changes on a bounded channel, whose reader needs the sessions' lock.
fn sessions(fixed: bool) {
    let table = Arc::new(Mutex::new([0u64; 3]));
    let (announce, changes) = sync_channel(8);
    for session in 0..3 {
        let (table, announce) = (table.clone(), announce.clone());
        spawn(move || loop {
            let mut versions = table.lock().unwrap();
            versions[session] += 1;
            let caught_up = versions[session] > 20; // a session starts with a backlog
            if fixed {
                drop(versions);
            }
            announce.send(session).unwrap();
            if caught_up {
                sleep(Duration::from_millis(3));
            }
        });
    }
    spawn(move || {
        for session in changes {
            let version = table.lock().unwrap()[session];
            digest(version, 400);
            DONE.fetch_add(1, Relaxed);
        }
    });
}

/// The other process of `signing`: it signs one request at a time, in 2 ms.
fn signer() {
    static DEVICE: Mutex<()> = Mutex::new(());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    println!("{}", listener.local_addr().unwrap());
    spawn(move || {
        for mut client in listener.incoming().flatten() {
            spawn(move || -> std::io::Result<()> {
                let mut message = [0; 32];
                loop {
                    client.read_exact(&mut message)?;
                    let device = DEVICE.lock().unwrap();
                    sleep(Duration::from_millis(2));
                    drop(device);
                    client.write_all(&message)?;
                }
            });
        }
    });
    stdin().lock().lines().count();
}

fn sign(connection: &Mutex<TcpStream>) {
    let mut message = [7; 32];
    let mut stream = connection.lock().unwrap();
    stream.write_all(&message).unwrap();
    stream.read_exact(&mut message).unwrap();
}

/// Six threads call the signer over one connection, or over one each.
fn signing(fixed: bool) {
    let mut child = Command::new(std::env::current_exe().unwrap())
        .arg("signer")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = std::io::BufReader::new(child.stdout.take().unwrap()).lines();
    let address = output.next().unwrap().unwrap();
    std::mem::forget(child); // its input stays open until this process ends
    let connect = || Arc::new(Mutex::new(TcpStream::connect(&address).unwrap()));
    let shared = connect();
    for _ in 0..6 {
        let connection = if fixed { connect() } else { shared.clone() };
        spawn(move || loop {
            digest(1, 200);
            sign(&connection);
            DONE.fetch_add(1, Relaxed);
        });
    }
}

fn main() {
    let fixed = std::env::args().nth(2).as_deref() == Some("fixed");
    match std::env::args().nth(1).as_deref() {
        Some("workers") => workers(fixed),
        Some("stages") => stages(fixed),
        Some("sessions") => sessions(fixed),
        Some("signing") => signing(fixed),
        Some("signer") => return signer(),
        _ => {
            eprintln!("usage: indexer workers|stages|sessions|signing [fixed]");
            exit(2);
        }
    }
    sleep(Duration::from_millis(150));
    println!("ready");
    for _ in stdin().lock().lines() {
        println!("{}", DONE.load(Relaxed));
    }
}
