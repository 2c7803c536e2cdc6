// locks SCENE: threads that wait for Rust's Mutex, which records no owner.
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex};
use std::thread::{sleep, spawn};
use std::time::Duration;

#[inline(never)]
fn transfer(from: &Mutex<u64>, to: &Mutex<u64>, both_hold: &Barrier) {
    let mut source = from.lock().unwrap();
    both_hold.wait();
    *to.lock().unwrap() += 1;
    *source += 1;
}

#[inline(never)]
fn relock(account: &Mutex<u64>) {
    let mut outer = account.lock().unwrap();
    *account.lock().unwrap() += 1;
    *outer += 1;
}

#[inline(never)]
fn keep(account: &Mutex<u64>, is_held: &Barrier) {
    let mut balance = account.lock().unwrap();
    is_held.wait();
    sleep(Duration::from_secs(1000));
    *balance += 1;
}

#[inline(never)]
fn want(account: &Mutex<u64>, is_held: &Barrier) {
    is_held.wait();
    *account.lock().unwrap() += 1;
}

#[inline(never)]
fn use_now_and_then(account: &Mutex<u64>, has_used: &Barrier) {
    loop {
        *account.lock().unwrap() += 1;
        has_used.wait();
        sleep(Duration::from_secs(1000));
    }
}

#[inline(never)]
fn await_deposit(account: &Mutex<u64>, has_locked: &Barrier) {
    let deposited = Condvar::new();
    let mut balance = account.lock().unwrap();
    has_locked.wait();
    while *balance == 0 {
        balance = deposited.wait(balance).unwrap();
    }
}

fn leak_and_want(account: &Mutex<u64>, has_used: &Barrier) {
    has_used.wait();
    std::thread::scope(|scope| {
        scope.spawn(|| std::mem::forget(account.lock()));
    });
    want(account, &Barrier::new(1))
}

#[inline(never)]
fn work(jobs: &Mutex<mpsc::Receiver<u64>>) {
    while let Ok(job) = jobs.lock().unwrap().recv() {
        println!("{}", job);
    }
}

fn main() {
    let scene = std::env::args().nth(1).unwrap();
    let (_sender, receiver) = mpsc::channel();
    let shared = Arc::new(([Mutex::new(0), Mutex::new(0)], Barrier::new(2), Mutex::new(receiver)));
    let start = |i: usize| {
        let (shared, scene) = (shared.clone(), scene.clone());
        spawn(move || match &scene[..] {
            "pair" => transfer(&shared.0[i], &shared.0[1 - i], &shared.1),
            "relock" => relock(&shared.0[0]),
            "leaked-beside-condition" if i == 0 => await_deposit(&shared.0[0], &shared.1),
            "leaked-beside-idle" | "leaked-beside-condition" if i == 1 => {
                leak_and_want(&shared.0[0], &shared.1)
            }
            "relock-beside-idle" | "leaked-beside-idle" if i == 0 => use_now_and_then(&shared.0[0], &shared.1),
            "relock-beside-idle" => {
                shared.1.wait();
                relock(&shared.0[0])
            }
            "convoy" if i == 0 => keep(&shared.0[0], &shared.1),
            "convoy" => want(&shared.0[0], &shared.1),
            _ => work(&shared.2),
        })
    };
    let threads = [start(0), start(1)];
    std::fs::write("started", format!("{}\n", std::process::id())).unwrap();
    for thread in threads {
        thread.join().unwrap();
    }
}
