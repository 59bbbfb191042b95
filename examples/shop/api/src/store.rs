//! The shop's data and rules. [`Store::sample`] makes the same made-up data on every start.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::Problem;

const CUSTOMERS: usize = 4;
const ORDERS: usize = 60;
const PRODUCTS: [(&str, u32); 3] = [("Enamel mug", 1200), ("Desk lamp", 4500), ("Notebook", 650)];

pub struct Store {
    customers: Vec<Customer>,
    orders: BTreeMap<String, Order>,
    refunds: BTreeMap<String, (Refund, Instant)>,
    refund_time: Duration,
}

#[derive(Clone, Serialize)]
pub struct Customer {
    id: String,
    name: String,
    email: String,
    notes: &'static str,
    password_hash: String,
    api_key: String,
    ssn: String,
}

#[derive(Clone, Serialize)]
pub struct Order {
    id: String,
    status: Status,
    total: u32,
    items: Vec<Item>,
    customer: Customer,
    payment: Payment,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Open,
    Paid,
    Refunded,
}

#[derive(Clone, Serialize)]
struct Item {
    name: &'static str,
    quantity: u32,
    price: u32,
}

#[derive(Clone, Serialize)]
struct Payment {
    id: String,
    client_secret: String,
    card: Card,
}

#[derive(Clone, Serialize)]
struct Card {
    brand: &'static str,
    number: &'static str,
}

#[derive(Clone, Serialize)]
pub struct Refund {
    id: String,
    amount: u32,
    state: &'static str,
}

#[derive(Deserialize)]
pub struct NewRefund {
    payment_id: String,
    amount: u32,
}

#[derive(Deserialize)]
pub struct Search {
    q: Option<String>,
    status: Option<Status>,
    customer: Option<String>,
    after: Option<String>,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Page {
    data: Vec<Order>,
    next_cursor: Option<String>,
}

impl Store {
    pub fn sample(refund_time: Duration) -> Self {
        let customers: Vec<_> = (1..=CUSTOMERS).map(sample_customer).collect();
        let orders = (0..ORDERS)
            .map(|n| sample_order(n, customers[n % CUSTOMERS].clone()))
            .map(|order| (order.id.clone(), order))
            .collect();
        Self {
            customers,
            orders,
            refunds: BTreeMap::new(),
            refund_time,
        }
    }

    pub fn search(&self, search: &Search) -> Page {
        let mut matches = self.orders.values().filter(|order| search.matches(order));
        let limit = search.limit.unwrap_or(10).clamp(1, 100);
        let data: Vec<_> = matches.by_ref().take(limit).cloned().collect();
        let next_cursor = matches.next().and(data.last()).map(|last| last.id.clone());
        Page { data, next_cursor }
    }

    pub fn order(&self, id: &str) -> Result<Order, Problem> {
        self.orders
            .get(id)
            .cloned()
            .ok_or(Problem::NotFound("order"))
    }

    pub fn delete_order(&mut self, id: &str) -> Result<Order, Problem> {
        self.orders.remove(id).ok_or(Problem::NotFound("order"))
    }

    pub fn customer(&self, id: &str) -> Result<Customer, Problem> {
        let found = self.customers.iter().find(|customer| customer.id == id);
        found.cloned().ok_or(Problem::NotFound("customer"))
    }

    pub fn customers(&self) -> Vec<Customer> {
        self.customers.clone()
    }

    pub fn start_refund(&mut self, new: &NewRefund) -> Result<Refund, Problem> {
        let mut orders = self.orders.values_mut();
        let order = orders
            .find(|order| order.payment.id == new.payment_id)
            .ok_or(Problem::NotFound("payment"))?;
        if order.status != Status::Paid || new.amount != order.total {
            return Err(Problem::Conflict("A paid order is refunded once, in full."));
        }
        order.status = Status::Refunded;
        let id = format!("R{}", self.refunds.len() + 1);
        let refund = Refund {
            id: id.clone(),
            amount: new.amount,
            state: "pending",
        };
        self.refunds.insert(id, (refund.clone(), Instant::now()));
        Ok(refund)
    }

    pub fn refund(&mut self, id: &str) -> Result<Refund, Problem> {
        let (refund, started) = self
            .refunds
            .get_mut(id)
            .ok_or(Problem::NotFound("refund"))?;
        if started.elapsed() >= self.refund_time {
            refund.state = "done";
        }
        Ok(refund.clone())
    }
}

impl Search {
    fn matches(&self, order: &Order) -> bool {
        let words = self.q.as_deref().unwrap_or_default().to_lowercase();
        self.after.as_ref().is_none_or(|after| order.id > *after)
            && self.status.is_none_or(|status| order.status == status)
            && self
                .customer
                .as_ref()
                .is_none_or(|id| *id == order.customer.id)
            && order
                .items
                .iter()
                .any(|item| item.name.to_lowercase().contains(&words))
    }
}

fn sample_customer(n: usize) -> Customer {
    Customer {
        id: format!("C{n}"),
        name: format!("Customer {n}"),
        email: format!("customer{n}@example.com"),
        notes: "Has disputed two charges.",
        password_hash: format!("$argon2id$sample-hash-{n}"),
        api_key: format!("sample-api-key-{n}"),
        // No real number starts with 000.
        ssn: format!("000-12-345{n}"),
    }
}

/// Every fifth order is still open, and the rest are paid.
fn sample_order(n: usize, customer: Customer) -> Order {
    let (name, price) = PRODUCTS[n % PRODUCTS.len()];
    let quantity = if n.is_multiple_of(2) { 2 } else { 1 };
    let number = 1001 + n;
    Order {
        id: format!("A{number}"),
        status: if number.is_multiple_of(5) {
            Status::Open
        } else {
            Status::Paid
        },
        total: price * quantity,
        items: vec![Item {
            name,
            quantity,
            price,
        }],
        customer,
        payment: Payment {
            id: format!("P{number}"),
            client_secret: format!("sample-payment-secret-{number}"),
            card: Card {
                brand: "visa",
                number: "4111111111111111",
            },
        },
    }
}
