#[inline(never)]
fn withdraw(balance: usize) {
    panic!("overdrawn by {}", balance + 40);
}

#[inline(never)]
fn close() {
    panic!("already closed");
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    match arguments[1].as_str() {
        "formatted" => withdraw(arguments.len()),
        "constant" => close(),
        "index" => println!("{}", arguments[arguments.len() + 3]),
        _ => std::process::abort(),
    }
    println!("unreachable");
}
