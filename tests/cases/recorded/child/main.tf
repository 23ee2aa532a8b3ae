resource "terraform_data" "keyed" {
  for_each = toset(["x y"])
  input    = each.key
}
