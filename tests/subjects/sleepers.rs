// Threads in thread::sleep. Each prints its name and its id. The two that serve run the same code,
// in which the compiler may merge the sleep of the retry with the one after the work.
use std::sync::{Mutex, RwLock};
use std::{fs, thread, time::Duration};

static HELD: Mutex<u64> = Mutex::new(0);
static TAKEN: RwLock<u64> = RwLock::new(0);
static FREE: RwLock<u64> = RwLock::new(0);

fn announce(name: &str) {
    let path = fs::read_link("/proc/thread-self").unwrap();
    println!("{} {} 0", name, path.file_name().unwrap().to_str().unwrap());
}

#[inline(never)]
fn serve(name: &str, lock: &RwLock<u64>) {
    announce(name);
    loop {
        let mut guard = loop {
            if let Ok(guard) = lock.try_write() {
                break guard;
            }
            thread::sleep(Duration::from_millis(50));
        };
        *guard += 1;
        drop(guard);
        thread::sleep(Duration::from_millis(70));
    }
}

fn main() {
    let _guards = (HELD.lock(), TAKEN.write());
    thread::spawn(|| serve("retry-word", &TAKEN));
    thread::spawn(|| serve("periodic", &FREE));
    announce("retry-lock");
    while HELD.try_lock().is_err() {
        thread::sleep(Duration::from_millis(50));
    }
}
