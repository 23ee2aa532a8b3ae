teams = {
  platform = {
    owner_email   = "platform@example.com"
    billing_email = "invoices.example.com"
  }
  search = {
    owner_email = "search@example.com"
  }
}
