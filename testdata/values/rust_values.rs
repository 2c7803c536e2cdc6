#![allow(dead_code)]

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
    std::process::abort();
}

fn main() {
    inspect("añil", &[10, 20, 30], String::from("mine"), vec![-1, 2]);
}
