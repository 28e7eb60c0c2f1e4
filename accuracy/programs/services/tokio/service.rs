//! An HTTP service on tokio. Each path is a problem or a fix.
//! Arguments: its port, and the most threads that its blocking pool may have.
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, hint::black_box, thread};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::{task, time};

const BACK_END: Duration = Duration::from_millis(2);
static LEDGER: Mutex<u64> = Mutex::new(0);
static SESSION: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
static IN_FLIGHT: AtomicU32 = AtomicU32::new(0);

#[inline(never)]
fn price(rounds: u64) -> u64 {
    (0..black_box(rounds)).fold(1, |x: u64, i| x.wrapping_mul(6364136223846793005) ^ (x >> 7) ^ i)
}

#[inline(never)]
fn book_locked() {
    let mut ledger = LEDGER.lock().unwrap();
    *ledger ^= price(500_000);
}

#[inline(never)]
fn book() {
    let amount = price(500_000);
    *LEDGER.lock().unwrap() ^= amount;
}

#[inline(never)]
fn call_back_end() {
    thread::sleep(BACK_END);
    black_box(());
}

#[inline(never)]
fn call_locked() {
    let _ledger = LEDGER.lock().unwrap();
    call_back_end();
}

/// The runtime's own account of its workers, which never park while tasks block them.
async fn stats() -> String {
    let metrics = Handle::current().metrics();
    let workers = 0..metrics.num_workers();
    let parks = || workers.clone().map(|w| metrics.worker_park_count(w)).sum::<u64>();
    let (began, before) = (Instant::now(), parks());
    time::sleep(Duration::from_millis(100)).await;
    format!(
        "RuntimeMetrics: workers park {:.0} times a second; {} requests in flight",
        (parks() - before) as f64 / began.elapsed().as_secs_f64(),
        IN_FLIGHT.load(Relaxed) - 1
    )
}

async fn handle(path: &str) -> String {
    match path {
        "/stats" => return stats().await,
        "/stdcpu" => book_locked(),
        "/freecpu" => book(),
        "/stdio" => call_locked(),
        "/blocking" => call_back_end(),
        "/offloaded" => task::spawn_blocking(call_back_end).await.unwrap(),
        "/asyncio" => {
            let _session = SESSION.lock().await;
            time::sleep(BACK_END).await;
        }
        "/bare" => {
            time::sleep(Duration::from_millis(1)).await;
            return String::new();
        }
        _ => time::sleep(BACK_END).await,
    }
    price(100_000).to_string()
}

async fn serve(mut client: TcpStream) {
    let mut buffer = [0; 1024];
    while let Ok(size @ 1..) = client.read(&mut buffer).await {
        let request = String::from_utf8_lossy(&buffer[..size]);
        IN_FLIGHT.fetch_add(1, Relaxed);
        let body = handle(request.split(' ').nth(1).unwrap_or("")).await;
        IN_FLIGHT.fetch_sub(1, Relaxed);
        let response = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        if client.write_all(response.as_bytes()).await.is_err() {
            break;
        }
    }
}

fn main() {
    let number = |index| env::args().nth(index).and_then(|word| word.parse::<u16>().ok());
    let (Some(port), Some(blocking_threads)) = (number(1), number(2)) else {
        panic!("usage: tokio-service PORT BLOCKING_THREADS");
    };
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(2).max_blocking_threads(blocking_threads.into()).enable_all();
    builder.build().unwrap().block_on(async {
        let listener = TcpListener::bind(("127.0.0.1", port)).await.unwrap();
        loop {
            tokio::spawn(serve(listener.accept().await.unwrap().0));
        }
    })
}
