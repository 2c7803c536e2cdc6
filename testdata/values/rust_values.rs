#![allow(dead_code)]
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::{rc::Rc, sync::Arc};

trait Area {
    fn area(&self) -> i64;
}

struct Square {
    side: i64,
}

impl Area for Square {
    fn area(&self) -> i64 {
        self.side * self.side
    }
}

fn braces<T: std::fmt::Display>(items: impl Iterator<Item = T>) -> String {
    format!("{{{}}}", items.map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

#[derive(Debug)]
enum Shape {
    Dot,
    Circle { radius: f32 },
    Line(i32, i32),
}

#[derive(Debug)]
enum Level {
    Low,
    High,
}

fn expect(expression: &str, value: String) {
    println!("inspect\t{}\t{}", expression, value);
}

#[inline(never)]
fn inspect(name: &str, slice: &[u16], owned: String, list: Vec<i64>) {
    let words = vec![String::from("to"), String::from("be")];
    let (dot, circle, line) = (Shape::Dot, Shape::Circle { radius: 1.5 }, Shape::Line(3, -4));
    let level = Level::High;
    let (some, none) = (Some(Box::new(7)), None::<Box<i32>>);
    let text: Option<String> = Some(owned.clone());
    let failed: Result<u8, i32> = Err(-2);
    let pair = (1u8, 'x');
    expect("name", format!("{:?}", name));
    expect("owned", format!("{:?}", owned));
    expect("slice[1]", format!("{}", slice[1]));
    expect("list", format!("{:?}", list).replace('[', "{").replace(']', "}"));
    expect("words[1]", format!("{:?}", words[1]));
    expect("dot", format!("{:?}", dot));
    expect("circle", "Circle {radius = 1.5}".into());
    expect("line", format!("{:?}", line));
    expect("level", format!("{:?}", level));
    expect("*some.0", format!("{}", some.as_ref().unwrap()));
    expect("none", format!("{:?}", none));
    expect("text", format!("{:?}", text));
    expect("failed", format!("{:?}", failed));
    expect("pair.0", format!("{}", pair.0));
    let mut hashed: HashMap<u16, i64> = (0..200).map(|key| (key, -7 * key as i64)).collect();
    hashed.retain(|key, _| key % 3 != 0);
    let sorted: BTreeMap<i32, u16> = (0..300).map(|key| (key * 7 % 300, key as u16)).collect();
    let (seen, ranks): (HashSet<i64>, BTreeSet<i64>) = ((0..40).collect(), (0..40).collect());
    let (no_hashes, no_keys) = (HashMap::<i32, i32>::new(), BTreeMap::<i32, i32>::new());
    let (counted, shared, boxed) = (Rc::new(5), Arc::new(Square { side: 6 }), Box::new(7));
    let (label, row): (Rc<str>, Arc<[i32]>) = (name.into(), vec![4, 5].into());
    let borrowed: &dyn Area = &Square { side: 8 };
    let held: Box<dyn Area> = Box::new(Square { side: 9 });
    let common: Arc<dyn Area> = shared.clone();
    expect("hashed", braces(hashed.iter().map(|(key, value)| format!("[{}] = {}", key, value))));
    expect("sorted", braces(sorted.iter().map(|(key, value)| format!("[{}] = {}", key, value))));
    expect("seen", braces(seen.iter()));
    expect("ranks", braces(ranks.iter()));
    expect("size(no_hashes) + size(no_keys)", format!("{}", no_hashes.len() + no_keys.len()));
    expect("*counted + *boxed", format!("{}", *counted + *boxed));
    expect("shared->side", format!("{}", shared.side));
    expect("label", format!("{:?}", label));
    expect("row", braces(row.iter()));
    expect("borrowed->side * borrowed->side", format!("{}", borrowed.area()));
    expect("held->side * held->side", format!("{}", held.area()));
    expect("common->side * common->side", format!("{}", common.area()));
    std::process::abort();
}

fn main() {
    inspect("añil", &[10, 20, 30], String::from("mine"), vec![-1, 2]);
}
