variable "tax_rate" {
  type = number
}

variable "budgets" {
  type = map(object({
    hourly_price = number
    instances    = number
    discount     = number
    monthly_cap  = number
    alerts       = list(number)
  }))

  validation {
    condition     = alltrue([for budget in var.budgets : budget.discount >= 0 && budget.discount < 0.75])
    error_message = "A discount is a fraction below 0.75."
  }

  validation {
    condition = alltrue([
      for budget in var.budgets :
      budget.hourly_price * 730 * budget.instances * (1 - budget.discount) * (1 + var.tax_rate) <= budget.monthly_cap
    ])
    error_message = "The monthly cost, with tax, must stay under the cap."
  }

  validation {
    condition     = alltrue([for budget in var.budgets : min(budget.alerts...) > 0 && max(budget.alerts...) <= 1.2])
    error_message = "Alerts fire between 0 and 120% of the cap."
  }

  validation {
    condition     = alltrue([for budget in var.budgets : ceil(budget.monthly_cap / 30 / budget.instances) >= 1])
    error_message = "Each instance needs a daily allowance."
  }
}

output "hourly_total" {
  value = format("%.2f", sum([for budget in var.budgets : budget.hourly_price * budget.instances]))
}
