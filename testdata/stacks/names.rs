mod ledger {
    pub trait Entry {
        fn post(&self) -> u32;
    }

    pub struct Refund(pub *const u32);

    impl Entry for Refund {
        #[inline(never)]
        fn post(&self) -> u32 {
            unsafe { std::ptr::read_volatile(self.0) }
        }
    }

    #[inline(never)]
    pub fn close_books(entry: &dyn Entry) -> u32 {
        entry.post() + 1
    }
}

fn main() {
    let address = 8 * std::env::args().count();
    println!("{}", ledger::close_books(&ledger::Refund(address as *const u32)));
}
