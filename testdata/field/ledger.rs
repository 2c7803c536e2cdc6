// Ways to end or stall a Rust program. The argument names one.

#[inline(never)]
fn reserve_table(one: usize) {
    let table: Vec<u8> = Vec::with_capacity(one << 60);
    println!("{:p}", table.as_ptr());
}

#[inline(never)]
fn parse_amount(text: &str) {
    println!("{}", text.parse::<u32>().unwrap());
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    match arguments[1].as_str() {
        "reserve_table" => reserve_table(arguments.len() - 1),
        "post_entry" => post_entry(),
        text => parse_amount(text),
    }
}

static BALANCE: std::sync::Mutex<i64> = std::sync::Mutex::new(0);

#[inline(never)]
fn post_entry() {
    let balance = BALANCE.lock().unwrap();
    println!("ready");
    audit();
    println!("{}", balance);
}

#[inline(never)]
fn audit() {
    println!("{}", BALANCE.lock().unwrap());
}
